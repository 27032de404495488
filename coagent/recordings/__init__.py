"""Reading recordings as labs save them."""
