// targets: gfx1201/32
// What is new in RDNA 4.
.include "prelude.s"

kernel scalar_floats
    gives_scalar 0x40400000, 1, 1.0, 2.0, s_add_f32 s14, s11, s12
    gives_scalar 0xaaaabbbb, 0, 0x7fc00000, 1.0, s_cmp_lt_f32 s11, s12
    gives_scalar 0x3e800000, 1, 4.0, 0, v_s_rcp_f32 s14, s11
    s_endpgm

kernel extremes_and_fp8
    gives 0x7fc00000, 0x7fc00000, 1.0, 0, v_maximum_f32 v4, v1, v2
    gives 1.0, 0x7f800001, 1.0, 0, v_max_num_f32 v4, v1, v2
    gives 0x7e38bbbb, 1.0, 0x43e00000, 0, v_cvt_pk_fp8_f32 v4.h, v1, v2
    gives 0x43e00000, 0x7e0000, 0, 0, v_cvt_f32_fp8 v4, v1 byte_sel:2
    s_endpgm

kernel mode_has_no_bit_for_clamping_nan
    s_getreg_b32 s6, hwreg(1, 8, 2)
    expect_scalar s6, 0
    s_setreg_imm32_b32 hwreg(1, 0, 23), 0xf0
    gives 0, 0x7fc00000, 1.0, 0, v_mul_f32 v4, v1, v2 clamp
    s_endpgm

kernel transposing_load
    v_lshlrev_b32 v1, 4, v0
    v_mul_u32_u24 v2, 0x10001, v0
    fill 4, 4, v2
    global_store_b128 v1, v[4:7], s[4:5]
    global_load_tr_b128 v[12:15], v1, s[4:5]
    settle
    expect_lane v12, 3, 0x00010000
    expect_lane v15, 9, 0x000f000e
    s_endpgm

// Each four of B are 1, 2, 4 and 8, and A is all ones at the places 1 and 3.
kernel sparse_product
    fill 4, 4, 0x3c003c00
    fill 12, 8, 0x40003c00
    .irp odd, 13, 15, 17, 19
        v_mov_b32 v\odd, 0x48004400
    .endr
    fill 20, 8, 2.0
    v_mov_b32 v1, 0xdddd4444
    v_swmmac_f32_16x16x32_f16 v[20:27], v[4:7], v[12:19], v1 index_key:1
    expect v27, 0x42a40000
    s_endpgm

kernel wmma_needs_every_lane
    fill 12, 8, 0
    only_lanes 0xffff
    v_wmma_f32_16x16x16_f16 v[20:27], v[12:15], v[16:19], 0 // fault: PartialExec lane 16
    s_endpgm

kernel integer_product_saturates
    fill 12, 4, 0x7f7f7f7f
    fill 20, 8, 0x7fffff00
    v_wmma_i32_16x16x16_iu8 v[20:27], v[12:13], v[14:15], v[20:27] neg_lo:[1,1,0] clamp
    expect v20, 0x7fffffff
    s_endpgm

// Sixteen products of 2^-26 on a C of one: together they are two units in the last place, and four at a time none.
.macro small_products result
    fill 12, 8, 0x08000800
    v_wmma_f32_16x16x16_f16 v[20:27], v[12:15], v[16:19], 1.0
    expect v20, \result
    s_endpgm
.endm

kernel ideal_sums
    small_products 0x3f800002

kernel hardware_sums, hardware=1
    small_products 1.0
