"""Arrays in, arrays out. Nothing here knows of HTTP, SQLite or Label Studio."""
