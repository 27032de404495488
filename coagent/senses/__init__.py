"""How cues reach a person: the cue-output interface, sound, light and the windows that they are drawn in."""
