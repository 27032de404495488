"""The Bento Arm through brachIOplexus. Not tried against the real program."""
