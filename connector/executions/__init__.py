"""Background executions: stored before they are accepted, and carried on by whichever worker is alive."""
