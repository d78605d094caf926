"""The `walkcensus` command. Each command imports its heavy parts only when it runs."""
