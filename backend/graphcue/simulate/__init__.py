"""Replaying labeled data through the Learner, to compare methods before anyone labels."""
