"""From samples to estimates and intervals. Nothing here walks, asks or logs."""
