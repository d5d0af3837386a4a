"""What the lab and the programs on its hosts share."""
