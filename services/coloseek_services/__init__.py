"""ColoSeek's services, and the command line that assembles them."""
