// Ends a submission. The count stops for good at the first one that did not get this far.

KERNEL(count_submission) {
    if (*SLOT(counter) == p.number - 1) *SLOT(counter) = p.number;
}
