"""From a file's columns to the rows that the engine learns from.

`columns` decides what each column is. `encoder` turns batches into unscaled `rows`, whose
`statistics` add up across batches and files. From those, `scaling` makes the final features.
"""
