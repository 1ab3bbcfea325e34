// One file, because every test file pays for starting a database of its own.
import "./approval.suite.ts";
import "./acceptance.suite.ts";
import "./stopping.suite.ts";
import "./rollback.suite.ts";
import "./losses.suite.ts";
import "./faults.suite.ts";
import "./freezes.suite.ts";
import "./timing.suite.ts";
import "./paging.suite.ts";
import "./promotion.suite.ts";
import "./reload.suite.ts";
import "./groups.suite.ts";
import "./fleet.suite.ts";
import "./audit.suite.ts";
import "./simulated.suite.ts";
import "./old-rows.suite.ts";
