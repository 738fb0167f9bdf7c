"""`graphcue demo`: a Label Studio of its own, with something to label."""
