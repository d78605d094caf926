"""The poster recomputed, and its open questions. Each part writes files and returns Markdown."""
