"""Learning from what a user says about results (Worring and Gevers §5.3 to §5.5). It keeps no state."""
