from lowtone.ops.cpu import memory


def test_a_block_is_used_again_only_after_its_last_view_is_gone():
    view = memory.empty(1100, 1001).fill_(1)[5:7].detach()
    address = view.untyped_storage().data_ptr()
    other = memory.empty(1100, 1001, zeroed=True)
    assert other.data_ptr() != address and view.eq(1).all()
    del view
    again = memory.empty(1100, 1001, zeroed=True)
    assert again.data_ptr() == address and address % 64 == 0 and not again.any()


def test_spare_memory_is_bounded():
    for size in range(40):
        memory.empty(5_000_000 + size)
    assert 0 < sum(block.nbytes for block in memory._spare) <= memory.MOST_SPARE_BYTES
