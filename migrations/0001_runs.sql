-- Up Migration

-- One row for each cluster that has had a run.
CREATE TABLE clusters (
  name text PRIMARY KEY,
  epoch bigint NOT NULL DEFAULT 0
);

CREATE TABLE runs (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  key text NOT NULL,
  cluster text NOT NULL REFERENCES clusters,
  channel text NOT NULL,
  from_version text NOT NULL,
  to_version text NOT NULL,
  requester jsonb NOT NULL,
  reason text NOT NULL,
  requested_at timestamptz NOT NULL,
  finished_at timestamptz,
  state text NOT NULL,
  live boolean NOT NULL GENERATED ALWAYS AS
    (state NOT IN ('succeeded', 'rolled-back', 'rejected', 'expired', 'cancelled', 'abandoned')) STORED,
  -- The plans in force, and what is pending: an approval, a stop, a review.
  course jsonb NOT NULL,
  -- Rises when the actions on offer change their meaning.
  turn integer NOT NULL DEFAULT 1,
  -- Rises with every change. Its writers hold this row, so it rises in commit order.
  revision integer NOT NULL DEFAULT 1,
  -- Whether anything past staging was ever begun.
  changed_cluster boolean NOT NULL DEFAULT false,
  -- Whether a later run has changed the cluster, which rules out rolling this one back.
  superseded boolean NOT NULL DEFAULT false,
  lease_epoch bigint,
  lease_until timestamptz
);

CREATE UNIQUE INDEX runs_one_live_per_cluster ON runs (cluster) WHERE live;
CREATE INDEX runs_by_cluster ON runs (cluster, id);

CREATE TABLE plans (
  run_id integer NOT NULL REFERENCES runs,
  serial integer NOT NULL,
  revision integer NOT NULL,
  -- Not jsonb, which would reorder the keys of a step's parameters.
  plan json NOT NULL,
  findings jsonb NOT NULL,
  PRIMARY KEY (run_id, serial, revision)
);

-- Progress belongs to a serial, so it outlives a revision.
CREATE TABLE steps (
  run_id integer NOT NULL REFERENCES runs,
  serial integer NOT NULL,
  step_id text NOT NULL,
  kind text NOT NULL,
  record json NOT NULL,
  -- Set once the step is done.
  took_ms double precision,
  PRIMARY KEY (run_id, serial, step_id)
);

CREATE TABLE approvals (
  run_id integer NOT NULL REFERENCES runs,
  round integer NOT NULL,
  approver text NOT NULL,
  person jsonb NOT NULL,
  serial integer NOT NULL,
  plan_hash text NOT NULL,
  -- Whether it completed its round.
  decisive boolean NOT NULL,
  at timestamptz NOT NULL,
  PRIMARY KEY (run_id, round, approver)
);

CREATE TABLE events (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  run_id integer NOT NULL REFERENCES runs,
  serial integer NOT NULL,
  at timestamptz NOT NULL,
  kind text NOT NULL,
  person jsonb,
  text text NOT NULL,
  failure jsonb,
  log text
);

CREATE INDEX events_by_run ON events (run_id, id);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE EXCEPTION '% is append-only', TG_TABLE_NAME;
END
$$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON plans EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON approvals EXECUTE FUNCTION refuse_change();
