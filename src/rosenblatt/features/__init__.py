"""From a table's cells to the matrix that the engine learns from, over plain arrays.

The `encoder` turns `cells` into an unscaled `block`, so that a file is parsed once. The blocks'
`statistics` add up across batches, files and machines. From those, each step of the `chain` is
fitted, and then gives its columns of the matrix.
"""
