; What each lane does at the hub. The answer is its result, or -1 if it must go on waiting.

declare i64 @__lockstep_sub_group_ballot(i32)
declare i32 @__lockstep_sub_group_shuffle_i32(i32, i32)
declare void @__lockstep_sub_group_barrier()
declare i64 @__lockstep_sub_group_local_id()
declare i64 @llvm.cttz.i64(i64, i1)

define i64 @lockstep.meet(i32 %kind, i32 %mask, i32 %value, i32 %lane) {
  call void @__lockstep_sub_group_barrier()
  %present = call i64 @__lockstep_sub_group_ballot(i32 1)
  %named = zext i32 %mask to i64
  %own = call i64 @__lockstep_sub_group_local_id()
  %own_bit = shl i64 1, %own
  %others = and i64 %named, %present
  %awaited = or i64 %others, %own_bit

  ; Two lanes have the same request if they have the same leader, and both agree with it.
  %lowest = call i64 @llvm.cttz.i64(i64 %awaited, i1 false)
  %leader = trunc i64 %lowest to i32
  %leaders_kind = call i32 @__lockstep_sub_group_shuffle_i32(i32 %kind, i32 %leader)
  %leaders_mask = call i32 @__lockstep_sub_group_shuffle_i32(i32 %mask, i32 %leader)
  %same_kind = icmp eq i32 %kind, %leaders_kind
  %same_mask = icmp eq i32 %mask, %leaders_mask
  %agrees = and i1 %same_kind, %same_mask
  %agreement = zext i1 %agrees to i32
  %peers0 = call i64 @__lockstep_sub_group_ballot(i32 %agreement)
  %bit0 = and i32 %leader, 1
  %ones0 = call i64 @__lockstep_sub_group_ballot(i32 %bit0)
  %is_zero0 = icmp eq i32 %bit0, 0
  %flip0 = sext i1 %is_zero0 to i64
  %alike0 = xor i64 %ones0, %flip0
  %peers1 = and i64 %peers0, %alike0
  %bit1 = and i32 %leader, 2
  %ones1 = call i64 @__lockstep_sub_group_ballot(i32 %bit1)
  %is_zero1 = icmp eq i32 %bit1, 0
  %flip1 = sext i1 %is_zero1 to i64
  %alike1 = xor i64 %ones1, %flip1
  %peers2 = and i64 %peers1, %alike1
  %bit2 = and i32 %leader, 4
  %ones2 = call i64 @__lockstep_sub_group_ballot(i32 %bit2)
  %is_zero2 = icmp eq i32 %bit2, 0
  %flip2 = sext i1 %is_zero2 to i64
  %alike2 = xor i64 %ones2, %flip2
  %peers3 = and i64 %peers2, %alike2
  %bit3 = and i32 %leader, 8
  %ones3 = call i64 @__lockstep_sub_group_ballot(i32 %bit3)
  %is_zero3 = icmp eq i32 %bit3, 0
  %flip3 = sext i1 %is_zero3 to i64
  %alike3 = xor i64 %ones3, %flip3
  %peers4 = and i64 %peers3, %alike3
  %bit4 = and i32 %leader, 16
  %ones4 = call i64 @__lockstep_sub_group_ballot(i32 %bit4)
  %is_zero4 = icmp eq i32 %bit4, 0
  %flip4 = sext i1 %is_zero4 to i64
  %alike4 = xor i64 %ones4, %flip4
  %peers5 = and i64 %peers4, %alike4
  %arrived = and i64 %peers5, %awaited
  %is_ready = icmp eq i64 %arrived, %awaited

  ; If all wait for each other, a mask is wrong. Going on beats a hang, but not past a barrier.
  %readiness = zext i1 %is_ready to i32
  %ready = call i64 @__lockstep_sub_group_ballot(i32 %readiness)
  %is_stuck = icmp eq i64 %ready, 0
  %is_in_warp = icmp ne i32 %kind, 255
  %gives_up = and i1 %is_stuck, %is_in_warp
  %goes = or i1 %is_ready, %gives_up

  %is_ballot = icmp eq i32 %kind, 1
  %vote = select i1 %is_ballot, i32 %value, i32 0
  %all_votes = call i64 @__lockstep_sub_group_ballot(i32 %vote)
  %votes = and i64 %all_votes, %named
  %shuffled = call i32 @__lockstep_sub_group_shuffle_i32(i32 %value, i32 %lane)
  %wide = zext i32 %shuffled to i64
  %result = select i1 %is_ballot, i64 %votes, i64 %wide
  %answer = select i1 %goes, i64 %result, i64 -1
  ret i64 %answer
}
