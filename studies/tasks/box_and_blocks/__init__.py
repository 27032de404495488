"""Box and blocks: carry blocks over a divider with an arm that moves one joint at a time."""
