"""The state of a co-agent: its senses, its shared features and demons, and its cues."""
