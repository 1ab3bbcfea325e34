// One file, because every test file pays for starting a database of its own.
import "./approval.suite.ts";
import "./stopping.suite.ts";
import "./rollback.suite.ts";
import "./faults.suite.ts";
