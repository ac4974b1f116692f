// What the cases are written with. GFX is 9, 11 or 12, and LANES is 32 or 64.

// Waits for every load.
.macro settle
  .if GFX >= 12
    s_wait_loadcnt_dscnt 0
    s_wait_kmcnt 0
    s_wait_samplecnt 0
  .else
    s_waitcnt 0
  .endif
.endm

.macro descriptor name, lds, scratch, last:vararg
  .rodata
  .p2align 6
  .amdhsa_kernel \name
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 96
    .amdhsa_next_free_sgpr 100
    .amdhsa_group_segment_fixed_size \lds
    .amdhsa_private_segment_fixed_size \scratch
    .amdhsa_float_denorm_mode_32 3
    \last
  .end_amdhsa_kernel
.endm

// Begins a kernel. s[0:1] points at its arguments and s[4:5] at its buffer, s2 is the block, v0 the thread, and v10
// four times that. The runner reads the settings from `waves` on; `budget` is in units of 2^20 instructions.
.macro kernel name, lds=0, scratch=0, waves, blocks, dynamic, hardware, budget
  .if GFX == 9
    descriptor \name, \lds, \scratch, .amdhsa_accum_offset 64
  .else
    descriptor \name, \lds, \scratch, .amdhsa_wavefront_size32 2-LANES/32
  .endif
  .text
  .p2align 8
  .globl \name
  .protected \name
  .type \name, @function
\name:
  .if GFX >= 12
    s_mov_b32 s2, ttmp9
  .endif
  s_load_dwordx2 s[4:5], s[0:1], 0
  v_lshlrev_b32 v10, 2, v0
  settle
.endm

// Traps unless a vector register holds a constant, or the same as another register, in every active lane.
.macro expect register, value
  .if LANES == 32
    v_cmp_ne_u32 vcc_lo, \value, \register
  .else
    v_cmp_ne_u32 vcc, \value, \register
  .endif
  s_cbranch_vccz 1
  s_trap 2
.endm

// The same for a scalar register, and for one lane. Both change SCC.
.macro expect_scalar register, value
  s_cmp_eq_u32 \register, \value
  s_cbranch_scc1 1
  s_trap 2
.endm

.macro expect_lane register, lane, value
  v_readlane_b32 s99, \register, \lane
  expect_scalar s99, \value
.endm

// Runs an instruction with a, b and c in v1, v2 and v3, and expects v4, which starts as 0xaaaabbbb.
.macro gives value, a, b, c, instruction:vararg
  v_mov_b32 v1, \a
  v_mov_b32 v2, \b
  v_mov_b32 v3, \c
  v_mov_b32 v4, 0xaaaabbbb
  \instruction
  expect v4, \value
.endm

// The same with s11, s12 and s14, and with SCC, which starts as 1.
.macro gives_scalar value, flag, a, b, instruction:vararg
  s_mov_b32 s11, \a
  s_mov_b32 s12, \b
  s_mov_b32 s14, 0xaaaabbbb
  s_cmp_eq_u32 0, 0
  \instruction
  s_cselect_b32 s15, 1, 0
  expect_scalar s14, \value
  expect_scalar s15, \flag
.endm

// Leaves these of the first 32 lanes active; `all_lanes` undoes it.
.macro only_lanes mask
  s_mov_b64 exec, 0
  s_mov_b32 exec_lo, \mask
.endm

.macro all_lanes
  s_mov_b64 exec, -1
.endm

.macro barrier
  settle
  .if GFX >= 12
    s_barrier_signal -1
    s_barrier_wait -1
  .else
    s_barrier
  .endif
.endm

// Sets `count` vector registers from `first` on.
.macro fill first, count, value
  .set index, \first
  .rept \count
    v_mov_b32 v[index], \value
    .set index, index + 1
  .endr
.endm

.macro add result, a, b
  .if GFX >= 11
    v_add_nc_u32 \result, \a, \b
  .else
    v_add_u32 \result, \a, \b
  .endif
.endm
