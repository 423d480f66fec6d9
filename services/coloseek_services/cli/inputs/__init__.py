"""What commands read: arguments, and the files that users write."""
