// One file, because every test file pays for starting a database of its own.
import "./approval.suite.ts";
import "./acceptance.suite.ts";
import "./stopping.suite.ts";
import "./rollback.suite.ts";
import "./losses.suite.ts";
import "./faults.suite.ts";
import "./simulated.suite.ts";
