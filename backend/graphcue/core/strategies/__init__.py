"""Strategies: each chooses which tasks to ask about next."""
