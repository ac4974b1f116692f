// targets: all
// Arithmetic that every target has, with its modifiers and the mode register.
.include "prelude.s"

kernel integers
    gives 0x11223344, 0x00001122, 0x33440000, 16, v_alignbit_b32 v4, v1, v2, v3
    gives 0xff00ff12, 0x80000000, 0x00000012, 0x0d0c0b00, v_perm_b32 v4, v1, v2, v3
    gives 0xfffffff8, 0x80, 4, 4, v_bfe_i32 v4, v1, v2, v3
    gives 0x00000ff0, 8, 4, 0, v_bfm_b32 v4, v1, v2
    gives 0xfffffffe, 0x00ffffff, 3, 1, v_mad_i32_i24 v4, v1, v2, v3
    gives 0xfffffffe, 0xffffffff, 0xffffffff, 0, v_mul_hi_u32 v4, v1, v2
    gives 5, -7, 9, 5, v_med3_i32 v4, v1, v2, v3
    gives 0x10f, 0x01020304, 0x05010a01, 0x100, v_sad_u8 v4, v1, v2, v3
    gives 0xffffffff, 0x01020304, 0x05010a01, -2, v_msad_u8 v4, v1, v2, v3 clamp
    gives 0x7fff8000, -40000, 40000, 0, v_cvt_pk_i16_i32 v4, v1, v2
    gives 0xffff0003, 0xfff00001, 0x01000002, 0, v_pk_add_u16 v4, v1, v2 clamp
    gives 0x000c0005, 0x00020001, 0x000a0003, 0, v_pk_add_u16 v4, v1, v2 op_sel:[1,0] op_sel_hi:[1,1]
    gives 0x30e, 0x01020304, 0x01ff0101, 0x108, v_dot4_u32_u8 v4, v1, v2, v3
    s_endpgm

kernel sliding_differences
    v_mov_b32 v2, 0x04030201
    v_mov_b32 v3, 0x08070605
    v_mov_b32 v1, 0x00000302
    fill 12, 4, 100
    v_mqsad_u32_u8 v[16:19], v[2:3], v1, v[12:15]
    expect v16, 102
    expect v17, 100
    expect v19, 104
    s_endpgm

kernel carries_and_masks
    v_mov_b32 v1, 0
    .if GFX == 9
        v_sub_co_u32 v2, vcc, 20, v0
        v_subb_co_u32 v3, vcc, 7, v1, vcc
        v_cmp_lt_u32 s[6:7], 29, v0
        v_cndmask_b32 v4, 1, 2, s[6:7]
    .elseif LANES == 64
        v_sub_co_u32 v2, vcc, 20, v0
        v_sub_co_ci_u32 v3, vcc, 7, v1, vcc
        v_cmp_lt_u32 s[6:7], 29, v0
        v_cndmask_b32 v4, 1, 2, s[6:7]
    .else
        v_sub_co_u32 v2, vcc_lo, 20, v0
        v_sub_co_ci_u32 v3, vcc_lo, 7, v1, vcc_lo
        v_cmp_lt_u32 s6, 29, v0
        v_cndmask_b32 v4, 1, 2, s6
    .endif
    expect_lane v3, 20, 7
    expect_lane v3, LANES-1, 6
    expect_scalar s6, 0xc0000000
    expect_lane v4, 29, 1
    expect_lane v4, LANES-1, 2
    s_endpgm

kernel floats
    gives 0x40400000, -1.0, 2.0, 1.0, v_fma_f32 v4, |v1|, v2, v3
    gives 1.0, 2.0, 4.0, 0, v_add_f32 v4, -v1, v2 clamp
    gives 0, 0x7fc00000, 1.0, 0, v_mul_f32 v4, v1, v2 clamp
    gives 0x80000000, 0, 0x80000000, 0, v_min_f32 v4, v1, v2
    gives 2.0, 0x7fc00000, 2.0, 0, v_max_f32 v4, v1, v2
    gives 1, 1.0, -149, 0, v_ldexp_f32 v4, v1, v2
    gives 0x3f7fffff, 0x80000001, 0, 0, v_fract_f32 v4, v1
    gives 2.0, 0x40200000, 0, 0, v_rndne_f32 v4, v1
    gives 0x7fffffff, 0x7f800000, 0, 0, v_cvt_i32_f32 v4, v1
    gives 0, -1.0, 0, 0, v_cvt_u32_f32 v4, v1
    gives 0.5, 4.0, 0, 0, v_rsq_f32 v4, v1
    gives 0x3f3504f3, 2.0, 0, 0, v_rsq_f32 v4, v1
    gives 0xff800000, 0x80000001, 0, 0, v_rsq_f32 v4, v1
    gives 0, 0x7f800000, 0, 0, v_rsq_f32 v4, v1
    gives -1.0, 0.5, 0, 0, v_cos_f32 v4, v1
    gives 0x7bff3c00, 0x3f801fff, 0x7f000000, 0, v_cvt_pkrtz_f16_f32 v4, v1, v2
    gives 0x4400bc00, 0x40003c00, 0x40003c00, 0, v_pk_mul_f16 v4, v1, v2 neg_lo:[1,0]
    gives 0x40a00000, 0x40003c00, 2.0, 1.0, v_fma_mix_f32 v4, v1, v2, v3 op_sel:[1,0,0] op_sel_hi:[1,0,0]
    gives 0x4500bbbb, 2.0, 2.0, 1.0, v_fma_mixhi_f16 v4, v1, v2, v3
    gives 0x40c00000, 0x40003c00, 0x40003c00, 1.0, v_dot2_f32_f16 v4, v1, v2, v3
    s_endpgm

kernel doubles
    v_cvt_f64_i32 v[2:3], 3
    v_fma_f64 v[4:5], v[2:3], v[2:3], -1.0
    expect v5, 0x40200000
    v_ldexp_f64 v[4:5], -v[4:5], 2
    v_cvt_i32_f64 v1, v[4:5]
    expect v1, -32
    v_frexp_exp_i32_f64 v1, v[4:5]
    expect v1, 6
    s_endpgm

kernel rounding_modes
    s_setreg_imm32_b32 hwreg(1, 0, 2), 1
    gives 0x3f800001, 1.0, 1, 0, v_add_f32 v4, v1, v2
    s_setreg_imm32_b32 hwreg(1, 0, 2), 2
    gives 0x80000000, 1.0, -1.0, 0, v_add_f32 v4, v1, v2
    s_setreg_imm32_b32 hwreg(1, 0, 2), 3
    gives 0x7f7fffff, 0x7f000000, 4.0, 0, v_mul_f32 v4, v1, v2
    s_getreg_b32 s6, hwreg(1, 0, 8)
    expect_scalar s6, 0xf3
    s_endpgm

kernel subnormals
    gives 0x00800000, 0x00800000, 0x3f7fffff, 0, v_mul_f32 v4, v1, v2
    s_setreg_imm32_b32 hwreg(1, 4, 2), 0
    gives 0, 1, 1, 0, v_add_f32 v4, v1, v2
    gives 0x80000000, 0x80800000, 0.5, 0, v_mul_f32 v4, v1, v2
    // Rounded to 24 bits, the first product is still below the least normal number, and the second is not.
    gives 0, 0x00800000, 0x3f7fffff, 0, v_mul_f32 v4, v1, v2
    gives 0, 0x00800000, 0x3f7fffff, 0, v_fma_f32 v4, v1, v2, v3
    gives 0x00800000, 0x00800001, 0x3f7ffffe, 0, v_mul_f32 v4, v1, v2
    s_endpgm

// Before gfx12 they count only outside IEEE mode, and only where subnormal results are flushed.
kernel output_modifiers_that_scale
    .if GFX >= 12
        gives 4.0, 1.0, 1.0, 0, v_add_f32 v4, v1, v2 mul:2
    .else
        gives 2.0, 1.0, 1.0, 0, v_add_f32 v4, v1, v2 mul:2
        s_setreg_imm32_b32 hwreg(1, 9, 1), 0
        gives 2.0, 1.0, 1.0, 0, v_add_f32 v4, v1, v2 mul:2
        s_setreg_imm32_b32 hwreg(1, 4, 2), 0
    .endif
    gives 1.0, 1.0, 1.0, 0, v_add_f32 v4, v1, v2 div:2
    gives 0, 0x80000000, 1.0, 0, v_mul_f32 v4, v1, v2 mul:4
    gives 0, 0x00800000, 1.0, 0, v_mul_f32 v4, v1, v2 div:2
    s_endpgm

kernel classes_of_constants
    v_mov_b32 v1, 1 << 8
    .if LANES == 32
        v_cmp_class_f16 s6, 1.0, 0x100
        v_cmp_class_f64 s8, 0x40080000, v1
    .elseif GFX >= 11
        v_cmp_class_f16 s[6:7], 1.0, 0x100
        v_cmp_class_f64 s[8:9], 0x40080000, v1
    .else
        v_cmp_class_f16 s[6:7], 1.0, v1
        v_cmp_class_f64 vcc, 0x40080000, v1
        s_mov_b32 s8, vcc_lo
    .endif
    expect_scalar s6, -1
    expect_scalar s8, -1
    s_endpgm

kernel scalars
    gives_scalar 0, 1, -1, 1, s_add_u32 s14, s11, s12
    gives_scalar 0, 0, -1, 1, s_add_i32 s14, s11, s12
    gives_scalar 4, 0, 1, 2, s_addc_u32 s14, s11, s12
    gives_scalar -1, 1, 2, 2, s_subb_u32 s14, s11, s12
    gives_scalar -8, 1, 0x80, 0x40004, s_bfe_i32 s14, s11, s12
    gives_scalar 0, 0, 0xf0, 0xff, s_andn2_b32 s14, s11, s12
    gives_scalar 2, 0, -1, 2, s_min_u32 s14, s11, s12
    gives_scalar 21, 0, 2, 5, s_lshl3_add_u32 s14, s11, s12
    gives_scalar -1, 1, 0, 0, s_ff1_i32_b32 s14, s11
    gives_scalar 0xf0f0, 1, 0x1020, 0, s_wqm_b32 s14, s11
    gives_scalar 0x33331111, 1, 0x11112222, 0x33334444, s_pack_hh_b32_b16 s14, s11, s12
    gives_scalar 0xaaaabbbf, 1, 2, 0, s_bitset1_b32 s14, s11
    s_endpgm
