"""The live loop: Label Studio to the Learner and back, one project to a worker process."""
