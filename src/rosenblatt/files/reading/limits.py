"""The sizes past which a file is refused, and the sizes of the pieces it is read in."""

from rosenblatt.features import block

MAX_COLUMNS = 100_000
MAX_LINE_BYTES = 16 << 20
MAX_CELL_LINES = 100_000
MAX_FEATURE_INDEX = block.MAX_FEATURE_INDEX

# A workbook can't be streamed, and trace and check hold their whole file.
MAX_WORKBOOK_BYTES = 400 << 20
MAX_SHEET_CELLS = 10_000_000
MAX_EXACT_CELLS = 20_000_000

# Parquet and xlsx store a repeated text once, so a tiny file can unpack to any size.
REPEATED_TEXT_BYTES = 200 << 20

BLOCK_BYTES = 8 << 20
BLOCK_LINES = 500_000
SMALL_FILE_BYTES = 4 << 20
BATCH_CELLS = 2_000_000
SAMPLE_BYTES = 64 << 10
SAMPLE_ROWS = 300
SAMPLE_CELLS = 30_000
