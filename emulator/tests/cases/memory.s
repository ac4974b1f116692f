// targets: all
// Every kind of memory, the lanes, and what the loader sets up.
.include "prelude.s"

kernel narrow_accesses
    v_mov_b32 v1, 0x8281f0ff
    global_store_dword v10, v1, s[4:5]
    global_load_sbyte v2, v10, s[4:5] offset:1
    global_load_ushort v3, v10, s[4:5] offset:2
    global_store_byte_d16_hi v10, v1, s[4:5]
    global_load_dword v4, v10, s[4:5]
    settle
    expect v2, -16
    expect v3, 0x8281
    expect v4, 0x8281f081
    s_endpgm

kernel unaligned_accesses
    v_mul_u32_u24 v1, 17, v0
    fill 4, 4, v0
    global_store_dwordx4 v1, v[4:7], s[4:5]
    global_load_dwordx2 v[2:3], v1, s[4:5] offset:7
    settle
    v_lshlrev_b32 v4, 8, v0
    expect v2, v4
    expect v3, v4
    s_endpgm

kernel lds_pairs, lds=2048
    v_not_b32 v1, v0
    ds_write2st64_b32 v10, v0, v1 offset0:1 offset1:2
    v_mov_b32 v2, v10
    ds_read2_b32 v[2:3], v2 offset0:64 offset1:128
    settle
    expect v2, v0
    expect v3, v1
    v_mov_b32 v1, 256
    ds_read_b128 v[4:7], v1 offset:16
    settle
    expect v7, 7
    s_endpgm

kernel lds_atomics, lds=16
    v_mov_b32 v1, 0
    ds_write_b32 v1, v1
    v_mov_b32 v2, 4
    ds_inc_rtn_u32 v3, v1, v2
    settle
    expect_lane v3, 4, 4
    expect_lane v3, 5, 0
    ds_write_b32 v1, v2
    s_mov_b32 m0, 1 << 16 // Only the low half is the address.
    only_lanes 0x70
    ds_append v3
    ds_consume v4
    settle
    expect v3, 4
    expect v4, 7
    s_endpgm

kernel global_atomics
    v_mov_b32 v1, 0
    v_mov_b32 v2, 0.5
    global_atomic_add_f32 v1, v2, s[4:5]
    v_not_b32 v2, v0
    global_atomic_smin v1, v2, s[4:5] offset:4
    global_load_dwordx2 v[4:5], v1, s[4:5]
    settle
    v_cvt_u32_f32 v4, v4
    expect v4, LANES/2
    expect v5, -LANES
    s_endpgm

kernel flat_addresses_choose_their_space, lds=256, scratch=16
    s_mov_b64 s[6:7], src_shared_base
    v_mov_b32 v11, s7
    flat_store_dword v[10:11], v0
    ds_read_b32 v1, v10
    s_mov_b64 s[6:7], src_private_base
    v_mov_b32 v2, 8
    v_mov_b32 v3, s7
    flat_store_dword v[2:3], v10
    scratch_load_dword v4, v2, off
    settle
    expect v1, v0
    expect v4, v10
    s_endpgm

// A descriptor of ten words, with the identity for its channels and 8_8_8_8_UNORM for its format.
.macro describe
    s_mov_b32 s6, 40
    .if GFX >= 11
        s_mov_b32 s7, 0x3002afac
    .else
        s_mov_b32 s7, 0x50fac
    .endif
    s_mov_b32 s8, 0
.endm

kernel buffers_check_their_range
    describe
    v_not_b32 v1, v0
    global_store_dword v10, v1, s[4:5]
    buffer_store_dword v0, v10, s[4:7], s8 offen
    buffer_load_dwordx2 v[2:3], v10, s[4:7], s8 offen
    global_load_dword v4, v10, s[4:5]
    settle
    expect_lane v3, 8, 9
    expect_lane v2, 9, 9
    expect_lane v3, 9, 0
    expect_lane v4, 10, -11
    s_endpgm

kernel scalar_loads_count_records_of_the_stride
    describe
    global_store_dword v10, v0, s[4:5]
    settle
    s_or_b32 s5, s5, 8 << 16
    s_mov_b32 s6, 3
    s_buffer_load_dwordx2 s[10:11], s[4:7], 20
    settle
    expect_scalar s10, 5
    expect_scalar s11, 0
    s_endpgm

kernel buffers_convert_formats
    describe
    v_mov_b32 v1, 0x3c00ff00
    global_store_dword v10, v1, s[4:5]
    buffer_load_format_xy v[2:3], off, s[4:7], s8
    .if GFX >= 11
        tbuffer_load_format_xy v[4:5], off, s[4:7], s8 format:[BUF_FMT_16_16_FLOAT]
    .else
        tbuffer_load_format_xy v[4:5], off, s[4:7], s8 format:[BUF_DATA_FORMAT_16_16,BUF_NUM_FORMAT_FLOAT]
    .endif
    tbuffer_load_format_x v6, off, s[4:7], s8 offset:1
    settle
    expect v2, 0
    expect v3, 1.0
    expect v5, 1.0
    expect v6, 1.0
    s_endpgm

kernel lanes_read_each_other
    v_mov_b32 v1, -1
    v_mov_b32_dpp v1, v0 row_shr:2 bank_mask:0x7
    expect_lane v1, 17, -1
    expect_lane v1, 18, 16
    expect_lane v1, 28, -1
    v_or_b32_dpp v1, v0, v10 row_shl:1 bound_ctrl:1
    expect_lane v1, 15, 60
    ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,8)
    v_xor_b32 v2, 8, v0
    v_xor_b32 v3, 32, v10
    ds_permute_b32 v4, v3, v0
    settle
    expect v1, v2
    expect v4, v2
    v_mbcnt_lo_u32_b32 v1, -1, 0
    v_mbcnt_hi_u32_b32 v1, -1, v1
    expect v1, v0
    s_endpgm

kernel hidden_arguments, waves=2, blocks=3, dynamic=40
    s_load_dwordx4 s[8:11], s[0:1], 8
    s_load_dword s12, s[0:1], 128
    settle
    expect_scalar s8, 3
    expect_scalar s11, 2*LANES
    expect_scalar s12, 40
    s_endpgm

// A variable that holds the address of a function.
kernel relocations_and_calls
    s_getpc_b64 s[6:7]
    s_add_u32 s6, s6, pointer@rel32@lo+4
    s_addc_u32 s7, s7, pointer@rel32@hi+12
    s_load_dwordx2 s[6:7], s[6:7], 0
    settle
    s_swappc_b64 s[30:31], s[6:7]
    expect v1, 42
    s_endpgm
callee:
    v_mov_b32 v1, 42
    s_setpc_b64 s[30:31]
.data
.p2align 3
pointer:
    .quad callee
