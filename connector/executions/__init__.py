"""Background executions: stored before they are accepted, and run by whichever worker is alive."""
