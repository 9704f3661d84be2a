"""The running agent: its wiring, its loop and schedule, and the pipeline that each frame goes through."""
