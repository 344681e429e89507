"""From a table of ratings, as people save it, to scores for named photos.

`sources` reads a file into a grid of text. `guess` looks at the grid and completes the
`Layout` that the user began. `reading` follows that layout and guesses nothing, and
`per_photo` averages what it read.
"""
