/*
 * The protocol of AtomicReference.swift and HazardSlots.swift: two readers and one writer.
 *
 * Each statement is one sequentially consistent step. Objects live at a few addresses, and a freed
 * address may be used again at once, which also stands for a writer that republishes an idle
 * snapshot. Checked: no use after free, no retain or release of a freed object, no leak.
 *
 * Each of -DNO_CONFIRM, -DNO_SETTLE and -DNO_RELEASE takes a step out, and must make it fail.
 */

#define READERS 2
#define READS 2
#define WRITES 3
#define ADDRESSES 4 /* the current object, its successor, and one for each reader */

byte cell; /* an address, or 0 for nil */
byte slot[READERS];
byte references[ADDRESSES + 1]; /* 0 means free */
byte identity[ADDRESSES + 1]; /* tells apart the objects that have had one address */
byte finished;

inline retain(a) { d_step { assert(references[a] > 0); references[a]++ } }

inline release(a) {
  d_step {
    assert(references[a] > 0);
    references[a]--;
    if :: references[a] == 0 -> identity[a] = 0 :: else fi
  }
}

/* Loan.end: whoever empties the slot first decides who releases. */
inline end_loan() {
  d_step { settled = (slot[me] == 0); slot[me] = 0 };
#ifndef NO_RELEASE
  if :: settled -> release(object) :: else fi;
#endif
  settled = false
}

proctype reader(byte me) {
  byte round, object, seen, first;
  bool settled;
  do
  :: round == READS -> break
  :: else ->
    object = cell;
    if :: object == 0 -> break :: else fi;
    slot[me] = object;
    if
#ifdef NO_CONFIRM
    :: true ->
#else
    :: cell != object -> end_loan() /* and start again */
    :: else ->
#endif
      if
      :: skip
      :: retain(object); end_loan() /* the spare slot: retainAndFreeSlot */
      fi;
      /* A standing loan is kept while idle, and used again for as long as the cell has its address. */
      d_step { assert(references[object] > 0); first = identity[object] };
      if
      :: cell == object -> d_step { assert(references[object] > 0 && identity[object] == first); first = 0 }
      :: else -> first = 0
      fi;
      d_step { assert(references[object] > 0); seen = identity[object] };
      d_step { assert(references[object] > 0 && identity[object] == seen); seen = 0 };
      end_loan();
      round++
    fi
  od;
  finished++
}

inline allocate() {
  atomic {
    if
    :: references[1] == 0 -> fresh = 1
    :: references[2] == 0 -> fresh = 2
    :: references[3] == 0 -> fresh = 3
    :: references[4] == 0 -> fresh = 4
    fi;
    references[fresh] = 1;
    identity[fresh] = round + 1
  }
}

/* HazardRecord.settleLoans */
inline settle_loans() {
  for (index : 0 .. READERS - 1) {
    if
    :: slot[index] == old ->
      retain(old);
      d_step {
        settled = (slot[index] == old);
        if :: settled -> slot[index] = 0 :: else fi
      };
      if :: !settled -> release(old) :: else fi
    :: else
    fi
  }
}

/* Publishes WRITES + 1 objects in turn, and then nil. */
proctype writer() {
  byte round, fresh, old, index;
  bool settled;
  for (round : 0 .. WRITES + 1) {
    if :: round <= WRITES -> allocate() :: else -> fresh = 0 fi;
    d_step { old = cell; cell = fresh };
    if
    :: old != 0 ->
#ifndef NO_SETTLE
      settle_loans();
#endif
      release(old)
    :: else
    fi
  };
  finished++
}

init {
  byte address;
  atomic { run writer(); run reader(0); run reader(1) };
  finished == READERS + 1;
  for (address : 1 .. ADDRESSES) { assert(references[address] == 0) }
}
