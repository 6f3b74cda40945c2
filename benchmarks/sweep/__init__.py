"""Every kernel and model, through every interface, from one item to 20,000."""
