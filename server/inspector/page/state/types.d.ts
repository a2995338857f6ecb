// The shape of the page's state.

import type { Conditions } from "../values/conditions.js";
import type * as Reply from "../wire/replies.js";
import type { Sample } from "../wire/sample.js";

export interface State extends WorldState {
  info: Reply.Info | null;
  /** A request has had no answer for some seconds. */
  isBusy: boolean;
  /** Why there is no instance to ask, if there is none. */
  absence: string;
  /** Why the last thing that the user asked for failed. */
  toast: string;
  /** Why each poll last failed, by its name. */
  pollErrors: Record<string, string>;
  log: Log;
  sampleLimit: number;
  isFollowing: boolean;
}

/** All that is forgotten when the world is replaced. */
export interface WorldState {
  /** Another object for each world. */
  world: { pid: number; epoch: number } | null;
  /** Of the components. */
  schemas: Record<string, Reply.Schema> | null;
  selection: Selection;
  /** Null while it is not shown. */
  list: Reply.EntityList | null;
  controls: Reply.Control[];
  /** Where the user has put sliders, by entity, until the instance has taken that in. */
  movedSliders: Record<number, number>;
  filter: Filter;
  /** The fields of the components that some entity has. */
  paths: string[];
  chart: Chart;
  perf: Reply.Perf | null;
  sample: Sample | null;
  bounds: Reply.Box | null;
}

export interface Selection {
  entity: number | null;
  /** What the field for the id holds. */
  idText: string;
  /** Null until they are read, and if there is no such entity. */
  components: Reply.Components | null;
  /** Why the entity cannot be read. */
  absence: string;
  /** Why a component could not be added or removed. */
  error: { component: string; message: string } | null;
  /** What fields show in place of the world's values, by path. */
  drafts: Record<string, Draft>;
}

export interface Draft {
  text: string;
  /** "held" keeps a focused field still. Only "typed" has anything to send. */
  stage: "held" | "typed" | "sent" | "refused";
  error?: string;
}

export interface Filter {
  text: string;
  /** The last that the instance accepted. */
  conditions: Conditions;
  error: string;
}

export interface Chart {
  /** Empty to count entities. */
  field: string;
  /** By ascending tick. */
  readings: Reading[];
}

export interface Reading {
  tick: number;
  stat: Reply.Stat;
  /** What the bins were counted in. */
  range?: { min: number; max: number };
}

export interface Log {
  /** The newest. */
  lines: string[];
  /** How many there have been. */
  count: number;
}
