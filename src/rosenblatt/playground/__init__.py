"""`rosenblatt play`: the step-through page, live, on points that the reader edits."""
