// targets: all
// Each fault and each sanitizer, planted, and beside them code that only looks wrong.
.include "prelude.s"

kernel a_wrong_expectation_traps
    v_mov_b32 v1, 5
    expect v1, 6 // fault: Trap the kernel trapped
    s_endpgm

kernel store_past_the_end
    add v1, 65536-4*3, v10
    global_store_dword v1, v0, s[4:5] // fault: BadAddress offset 65536 of `buffer` (65536 bytes)
    s_endpgm

kernel load_before_the_start
    global_load_dword v1, v10, s[4:5] offset:-8 // fault: BadAddress 8 bytes before `buffer`
    s_endpgm

kernel null_pointer
    fill 2, 2, 0
    flat_load_dword v1, v[2:3] // fault: BadAddress far from any buffer
    s_endpgm

kernel store_to_the_arguments
    global_store_dword v10, v0, s[0:1] // fault: BadAddress read-only
    s_endpgm

kernel misaligned_atomic
    global_atomic_add v10, v0, s[4:5] offset:2 // fault: Misaligned not aligned
    s_endpgm

kernel jump_into_the_buffer
    s_setpc_b64 s[4:5] // fault: BadAddress where no instruction starts

kernel endless_count
    s_mov_b32 s6, 0
1:  s_add_u32 s6, s6, 1 // fault: StepBudget step budget
    s_branch 1b

kernel barrier_that_a_wave_never_reaches, waves=2
    v_readfirstlane_b32 s6, v0
    s_cmp_eq_u32 s6, 0
1:  s_cbranch_scc0 1b
    barrier // fault: Deadlock wave 1 has not arrived
    s_endpgm

// Sleeps until the buffer's first word is not zero.
.macro await_flag
    v_mov_b32 v1, 0
1:  s_sleep 1
    global_load_dword v2, v1, s[4:5]
    settle
    v_readfirstlane_b32 s6, v2
    s_cmp_eq_u32 s6, 0
    s_cbranch_scc1 1b
    s_endpgm
.endm

kernel flag_that_no_block_raises, blocks=5
    await_flag // fault: Deadlock every workgroup under way repeats itself

kernel more_waiting_blocks_than_there_is_room_for, blocks=200, waves=16, budget=16
    await_flag // fault: Deadlock cannot start: there is room for 2048 waves

kernel flag_that_the_last_block_raises, blocks=5
    s_cmp_eq_u32 s2, 4
    s_cbranch_scc0 2f
    v_mov_b32 v1, 0
    global_atomic_or v1, v10, s[4:5]
2:  await_flag

// If the blocks were started one in each round, their polls would take several times the step budget.
kernel barrier_across_the_grid, blocks=400, budget=16
    only_lanes 1
    v_mov_b32 v1, 0
    v_mov_b32 v2, 1
    global_atomic_add v1, v2, s[4:5]
1:  global_load_dword v2, v1, s[4:5]
    settle
    v_readfirstlane_b32 s6, v2
    s_cmp_eq_u32 s6, 400
    s_cbranch_scc0 1b
    s_endpgm

kernel a_wave_that_ends_leaves_the_barrier, waves=2
    v_readfirstlane_b32 s6, v0
    s_cmp_eq_u32 s6, 0
    s_cbranch_scc0 1f
    barrier
1:  s_endpgm

kernel outside_the_frame, scratch=16
    scratch_store_dword v10, v0, off // fault: OutsideScratch frame of 16 bytes
    s_endpgm

kernel outside_lds, lds=64
    ds_write_b32 v10, v0 // sanitizer: OutsideLds lane 16
    s_endpgm

kernel dynamic_lds_counts, lds=64, dynamic=192
    ds_write_b32 v10, v0
    s_endpgm

// Slots for returned values that are indexed by lane only, so that all waves share them.
kernel return_slots_by_lane, lds=256, waves=4
    v_and_b32 v1, 4*LANES-4, v10
    ds_write_b32 v1, v0 // sanitizer: LdsRace which wave 0 wrote
    ds_read_b32 v2, v1
    settle
    global_store_dword v10, v2, s[4:5]
    s_endpgm

kernel second_barrier_missing, lds=512, waves=2
    ds_write_b32 v10, v0
    barrier
    v_xor_b32 v1, 4*LANES, v10
    ds_read_b32 v2, v1 // sanitizer: LdsRace which wave 0 wrote
    settle
    ds_write_b32 v10, v2
    s_endpgm

kernel overwritten_after_another_wave_read_it, lds=512, waves=2
    ds_write_b32 v10, v0
    barrier
    v_or_b32 v1, 4*LANES, v10
    ds_read_b32 v2, v1
    v_readfirstlane_b32 s6, v0
    s_cmp_eq_u32 s6, 0
    s_cbranch_scc1 1f
    ds_write_b32 v10, v10 // sanitizer: LdsRace read, with no barrier
1:  s_endpgm

kernel waves_share_a_word_by_bytes, lds=256, waves=2
    v_and_b32 v1, LANES-1, v0
    v_lshrrev_b32 v2, 4+LANES/32, v0
    v_lshl_or_b32 v1, v1, 1, v2
    ds_write_b8 v1, v0
    s_endpgm

kernel blocks_store_to_one_place, blocks=2
    add v1, s2, v0
    v_or_b32 v1, 256, v1
    global_store_dword v10, v1, s[4:5] // sanitizer: GlobalRace another workgroup
    s_endpgm

kernel lanes_store_to_one_place
    v_mov_b32 v1, 0
    global_store_dword v1, v0, s[4:5] // sanitizer: GlobalRace lanes 0 and 1
    s_endpgm

kernel blocks_raise_one_flag_and_add_atomically, blocks=8, waves=2
    v_mov_b32 v1, 0
    v_mov_b32 v2, 1
    global_store_dword v1, v2, s[4:5]
    global_atomic_add v1, v0, s[4:5] offset:4
    s_endpgm

kernel unwritten_register_to_an_output
    v_add_f32 v1, v20, v0
    global_store_dword v10, v1, s[4:5] // sanitizer: Uninitialized register v20, never written, reaches an output
    s_endpgm

kernel unwritten_register_to_a_branch
    s_cmp_eq_u32 s40, 0
    s_cbranch_scc0 1f // sanitizer: Uninitialized s40, never written, reaches a branch
    s_nop 0
1:  s_endpgm

kernel register_written_in_some_lanes
    only_lanes 0x1f
    v_mov_b32 v1, 1
    all_lanes
    global_store_dword v10, v1, s[4:5] // sanitizer: Uninitialized lane 5
    s_endpgm

kernel unwritten_lds_to_an_address, lds=512
    ds_write_b16 v10, v0
    ds_read_b32 v1, v10
    settle
    global_load_ubyte v2, v1, s[4:5] // sanitizer: Uninitialized uninitialized LDS
    s_endpgm

kernel unwritten_register_through_lds, lds=512
    ds_write_b32 v10, v0
    ds_write_b32 v10, v20
    ds_read_b32 v1, v10
    settle
    global_store_dword v10, v1, s[4:5] // sanitizer: Uninitialized reaches an output
    s_endpgm

kernel unwritten_scratch_to_an_output, scratch=16
    v_mov_b32 v1, 4
    scratch_load_dword v2, v1, off
    settle
    global_store_dword v10, v2, s[4:5] // sanitizer: Uninitialized uninitialized scratch
    s_endpgm

kernel garbage_that_reaches_nothing, lds=512
    ds_write_b16 v10, v0
    ds_read_b32 v1, v10
    settle
    v_and_b32 v1, 0xffff, v1
    v_lshl_or_b32 v1, v20, 16, v1
    global_store_short v10, v1, s[4:5]
    s_endpgm

kernel load_without_a_wait
    global_load_dword v1, v10, s[4:5]
    v_mov_b32 v2, v1 // sanitizer: MissingWait v1 is used before its wait counter
    s_endpgm

kernel wait_for_one_load_of_two, lds=512
    ds_write_b32 v10, v0
    ds_read_b32 v1, v10
    ds_read_b32 v2, v10
    .if GFX >= 12
        s_wait_dscnt 1
    .else
        s_waitcnt lgkmcnt(1)
    .endif
    v_mov_b32 v3, v1
    v_mov_b32 v3, v2 // sanitizer: MissingWait v2 is used
    s_endpgm

kernel scalar_load_without_a_wait
    s_load_dword s6, s[4:5], 0
    v_mov_b32 v1, s6 // sanitizer: MissingWait s6 is used
    s_endpgm

kernel shuffle_from_an_inactive_lane
    add v1, 4, v10
    only_lanes 0xff
    ds_bpermute_b32 v2, v1, v0
    settle
    global_store_dword v10, v2, s[4:5] // sanitizer: InactiveLane lane 7
    s_endpgm

kernel such_a_shuffle_whose_result_is_dropped
    add v1, 4, v10
    only_lanes 0xff
    ds_bpermute_b32 v2, v1, v0
    settle
    only_lanes 0x7f
    global_store_dword v10, v2, s[4:5]
    s_endpgm

// The records of races are kept in chunks of 64 KiB. The first wave's store lies in two, and the second's in one.
kernel race_across_two_chunks, waves=2
    s_getpc_b64 s[6:7]
    s_add_u32 s6, s6, large@rel32@lo+4
    s_addc_u32 s7, s7, large@rel32@hi+12
    s_or_b32 s6, s6, 0xffff
    v_readfirstlane_b32 s8, v0
    only_lanes 1
    v_mov_b32 v1, 0
    s_cmp_eq_u32 s8, 0
    s_cbranch_scc0 1f
    global_store_dword v1, v1, s[6:7]
    s_endpgm
1:  global_store_byte v1, v0, s[6:7] offset:3 // sanitizer: GlobalRace which wave 0 wrote
    s_endpgm
.bss
large:
    .zero 2 << 16
