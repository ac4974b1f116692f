// targets: gfx942/64
// What only CDNA has.
.include "prelude.s"

kernel sub_dword_addressing
    gives 0x34, 0x1234, 0x00220000, 0, v_add_u32_sdwa v4, v1, v2 src0_sel:BYTE_1 src1_sel:WORD_1
    gives 0xaa05bbbb, 2, 3, 0, v_add_u32_sdwa v4, v1, v2 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE
    gives 0xffff8000, 0x7f, 1, 0, v_add_u32_sdwa v4, v1, v2 dst_sel:BYTE_1 dst_unused:UNUSED_SEXT
    gives -1, 0xff00, 0, 0, v_mov_b32_sdwa v4, sext(v1) src0_sel:BYTE_1
    s_endpgm

kernel some_instructions_clear_the_other_half
    gives 0x4000, 0x3c00, 0x3c00, 0, v_add_f16 v4, v1, v2
    gives 0xaaaa4000, 0x3c00, 0x3c00, 0x3c00, v_fma_f16 v4, v1, v2, v3
    s_endpgm

kernel fp8_without_negative_zero
    gives 0xaaaa7f40, 1.0, 0x43700000, 0, v_cvt_pk_fp8_f32 v4, v1, v2
    gives 1.0, 0x4000, 0, 0, v_cvt_f32_fp8_sdwa v4, v1 src0_sel:BYTE_1
    s_endpgm

kernel pairs_and_accumulators
    v_mov_b32 v2, 1.0
    v_mov_b32 v3, 2.0
    v_pk_fma_f32 v[4:5], v[2:3], v[2:3], 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]
    expect v4, 0x40400000
    expect v5, 0x40a00000
    v_accvgpr_write_b32 a3, v5
    v_accvgpr_mov_b32 a1, a3
    v_accvgpr_read_b32 v1, a1
    expect v1, v5
    s_endpgm

kernel whole_wave_shifts
    v_mov_b32 v1, -1
    v_mov_b32_dpp v1, v0 wave_shr:1
    expect_lane v1, 0, -1
    expect_lane v1, 32, 31
    v_mov_b32_dpp v1, v0 row_bcast:31 row_mask:0xc
    expect_lane v1, 63, 31
    s_endpgm

kernel index_mode
    fill 20, 4, 0
    s_mov_b32 s6, 3
    s_set_gpr_idx_on s6, gpr_idx(DST)
    v_mov_b32 v20, v0
    s_set_gpr_idx_off
    expect v23, v0
    s_endpgm

kernel load_into_lds, lds=512
    global_store_dword v10, v0, s[4:5]
    s_mov_b32 m0, 256
    global_load_lds_dword v10, s[4:5]
    settle
    ds_read_b32 v1, v10 offset:256
    settle
    expect v1, v0
    s_endpgm

kernel signed_load_into_lds, lds=512
    v_mov_b32 v1, 0x80
    global_store_dword v10, v1, s[4:5]
    s_mov_b32 m0, 0
    global_load_lds_sbyte v10, s[4:5]
    settle
    ds_read_b32 v1, v10
    settle
    expect v1, -128
    s_endpgm

kernel cache_swizzle_changes_no_address
    global_store_dword v10, v0, s[4:5]
    s_or_b32 s5, s5, (1 << 30) | (64 << 16)
    s_mov_b32 s6, 256
    s_mov_b32 s7, 0x27000
    buffer_load_dword v1, v10, s[4:7], 0 offen
    settle
    expect v1, v0
    s_endpgm

// A is all ones, and each column of B holds its own number.
kernel dense_product
    v_and_b32 v1, 15, v0
    v_cvt_f32_u32 v2, v1
    v_mov_b32 v3, 1.0
    v_mfma_f32_16x16x4_f32 a[0:3], v3, v2, 0
    v_accvgpr_read_b32 v4, a3
    v_mul_f32 v2, 4.0, v2
    expect v4, v2
    s_endpgm

// Each four of B are 1, 2, 4 and 8, and A is all ones at the places 1 and 3.
kernel sparse_product
    fill 2, 2, 0x3c003c00
    fill 4, 4, 0x40003c00
    v_mov_b32 v5, 0x48004400
    v_mov_b32 v7, v5
    fill 12, 4, 2.0
    v_mov_b32 v1, 0xdd44
    v_smfmac_f32_16x16x32_f16 v[12:15], v[2:3], v[4:7], v1 abid:1
    expect v15, 0x42a40000
    s_endpgm
