"""What a label is: from labels as people give them to the classes that the engine numbers."""
