//! Greedy garbage collection, on a scale model of the drive's flash. The drop, overshoot and
//! settling of random writes after a fill are not scripted: they follow from it.

const PAGES: usize = 1 << 15;
const PAGES_PER_BLOCK: usize = 128;

#[derive(Debug)]
pub(crate) struct FlashBlocks {
    /// The bytes of the drive that one page stands for.
    pub(crate) page_bytes: u64,
    /// Bytes written that do not yet make up a page.
    pending_bytes: u64,
    block_of_page: Vec<Option<usize>>,
    valid_pages: Vec<usize>,
    open_block: usize,
    /// The pages that were free in the open block when it was opened, and that still are.
    reclaimed: usize,
    free: usize,
}

impl FlashBlocks {
    pub(crate) fn new(drive_bytes: u64, spare_percent: u8) -> Self {
        let blocks = PAGES / PAGES_PER_BLOCK * (100 + usize::from(spare_percent)) / 100;
        Self {
            page_bytes: drive_bytes.div_ceil(PAGES as u64),
            pending_bytes: 0,
            block_of_page: vec![None; PAGES],
            valid_pages: vec![0; blocks],
            open_block: 0,
            reclaimed: PAGES_PER_BLOCK,
            free: PAGES_PER_BLOCK,
        }
    }

    /// Counts a write, and returns the pages that the flash programs for each of the host's.
    pub(crate) fn write(&mut self, offset: u64, bytes: u64) -> f64 {
        self.pending_bytes += bytes;
        let first = offset / self.page_bytes;
        for page in first..first + self.pending_bytes / self.page_bytes {
            self.write_page(page as usize % PAGES);
        }
        self.pending_bytes %= self.page_bytes;
        PAGES_PER_BLOCK as f64 / self.reclaimed as f64
    }

    fn write_page(&mut self, page: usize) {
        if let Some(old) = self.block_of_page[page].replace(self.open_block) {
            self.valid_pages[old] -= 1;
        }
        self.valid_pages[self.open_block] += 1;
        self.free -= 1;
        if self.free == 0 {
            // The emptiest block is erased, and its valid pages are written back.
            let blocks = self.valid_pages.iter().enumerate();
            let (block, valid) = blocks
                .min_by_key(|(_, valid)| **valid)
                .expect("it has blocks");
            self.open_block = block;
            self.reclaimed = PAGES_PER_BLOCK - valid;
            self.free = self.reclaimed;
        }
    }
}
