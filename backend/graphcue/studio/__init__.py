"""All that is known about Label Studio."""
