-- Up Migration

-- Requests that are not runs: one-off windows, freezes and groups.
CREATE TABLE tickets (
  -- One series with runs, so that an id alone names a card in Slack.
  id integer PRIMARY KEY DEFAULT nextval('runs_id_seq'),
  key text NOT NULL,
  clusters text[] NOT NULL,
  channel text NOT NULL,
  requester jsonb NOT NULL,
  reason text NOT NULL,
  requested_at timestamptz NOT NULL,
  state text NOT NULL,
  details jsonb NOT NULL,
  approved_by jsonb NOT NULL DEFAULT '[]',
  nudged boolean NOT NULL DEFAULT false,
  revision integer NOT NULL DEFAULT 1
);

CREATE INDEX tickets_open ON tickets (state) WHERE state IN ('needs-approval', 'active');

-- The plans that a group's approval is for.
CREATE TABLE ticket_plans (
  ticket_id integer NOT NULL REFERENCES tickets,
  cluster text NOT NULL,
  plan json NOT NULL,
  findings jsonb NOT NULL,
  PRIMARY KEY (ticket_id, cluster)
);

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ticket_plans EXECUTE FUNCTION refuse_change();

ALTER TABLE events
  ALTER run_id DROP NOT NULL,
  ADD ticket_id integer REFERENCES tickets,
  ADD reason text,
  ADD overrode text,
  ADD plan_hash text,
  ADD config_hash text,
  ADD CHECK ((run_id IS NULL) <> (ticket_id IS NULL));

CREATE INDEX events_by_ticket ON events (ticket_id, id) WHERE ticket_id IS NOT NULL;

-- In these two, run_id may now be a ticket's.
ALTER TABLE slack_messages DROP CONSTRAINT slack_messages_run_id_fkey;
ALTER TABLE slack_backlog DROP CONSTRAINT slack_backlog_run_id_fkey;

CREATE TRIGGER show_in_slack AFTER INSERT OR UPDATE OF revision ON tickets
  FOR EACH ROW EXECUTE FUNCTION add_to_slack_backlog();

-- Calls to the paging webhook that are still to be made. Its URL is never stored.
CREATE TABLE pages (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  -- A run's or a ticket's.
  subject_id integer NOT NULL,
  -- Whose webhook it is for.
  cluster text NOT NULL,
  body jsonb NOT NULL,
  attempts integer NOT NULL DEFAULT 0,
  due_at timestamptz NOT NULL
);

-- What a worker last saw of each cluster.
CREATE TABLE observations (
  cluster text PRIMARY KEY,
  tried_at timestamptz NOT NULL,
  problem text,
  seen jsonb
);
