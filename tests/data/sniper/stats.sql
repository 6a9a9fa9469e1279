-- Constructed statistics of two cores, in Sniper's schema. Times are femtoseconds. The second core
-- is slower, sleeps on a futex from before the region of interest, and ends early.
CREATE TABLE names (nameid INTEGER, objectname TEXT, metricname TEXT);
CREATE TABLE prefixes (prefixid INTEGER, prefixname TEXT);
CREATE TABLE "values" (prefixid INTEGER, nameid INTEGER, core INTEGER, value INTEGER);
INSERT INTO prefixes VALUES (1, 'start'), (2, 'roi-begin'), (3, 'roi-end'), (4, 'stop');
INSERT INTO names VALUES
  (1, 'barrier', 'global_time'), (2, 'performance_model', 'elapsed_time'),
  (3, 'performance_model', 'instruction_count'), (4, 'performance_model', 'cpiStartTime'),
  (5, 'performance_model', 'cpiSyncFutex'), (6, 'performance_model', 'cpiFastforwardTime'),
  (7, 'interval_timer', 'cpiBase'), (8, 'interval_timer', 'cpiBranchPredictor'),
  (9, 'interval_timer', 'cpiDataCacheL2_S'), (10, 'interval_timer', 'cpiDataCachedram-remote'),
  (11, 'interval_timer', 'cpiDataCacheL1I'), (12, 'interval_timer', 'cpContr_fp_muldiv'),
  (13, 'interval_timer', 'cpContr_load_l1'), (14, 'thread', 'cpiBase');
INSERT INTO "values" VALUES
  (2, 1, 0, 1e11), (2, 2, 0, 1e11), (2, 2, 1, 4e10), (2, 3, 0, 5000), (2, 7, 0, 1e11),
  (3, 1, 0, 11e11), (3, 2, 0, 11e11), (3, 2, 1, 9e11), (3, 3, 0, 2005000), (3, 3, 1, 800000),
  (3, 5, 0, 5e10), (3, 5, 1, 36e10), (3, 6, 0, 7e10), (3, 7, 0, 6e11), (3, 7, 1, 3e11),
  (3, 8, 0, 1e11), (3, 9, 0, 15e10), (3, 10, 0, 12e10), (3, 10, 1, 2e11), (3, 11, 0, 8e10),
  (3, 12, 0, 6e11), (3, 13, 0, 2e11), (3, 13, 1, 3e11), (3, 14, 0, 9e11),
  (4, 7, 0, 9e11);
