/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What instrumented code calls. QEMU includes this list several times, so it has no guard. */
DEF_HELPER_FLAGS_2(lab_block, TCG_CALL_NO_RWG, void, env, i32)
DEF_HELPER_FLAGS_2(lab_fetch, TCG_CALL_NO_RWG, void, env, i32)
DEF_HELPER_FLAGS_3(lab_load, TCG_CALL_NO_RWG, void, env, i64, i32)
DEF_HELPER_FLAGS_3(lab_store, TCG_CALL_NO_RWG, void, env, i64, i32)
DEF_HELPER_FLAGS_2(lab_probe_instruction, TCG_CALL_NO_RWG, void, env, i32)
DEF_HELPER_FLAGS_4(lab_probe_access, TCG_CALL_NO_RWG, void, env, i64, i32, i32)
