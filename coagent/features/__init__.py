"""From raw readings to the features that every learner shares."""
