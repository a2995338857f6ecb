// The shape of the page's state.

import type { Conditions } from "../values/conditions.js";
import type { GridImage } from "../wire/grid.js";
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
  /** A path, or empty for the colours that things have. */
  colorBy: string;
  /** The instance's. */
  program: Reply.Program | null;
  examples: Reply.Example[];
  draft: ProgramDraft;
  isDraftStored: boolean;
  /** What the user has asked to open in place of typed text, until they confirm it. */
  offered: Reply.Program | null;
  /** Another object for each compile. */
  attempt: { source: string } | null;
  /** Null until that compile has ended. */
  outcome: Outcome | null;
}

/** All that is forgotten when the world is replaced. */
export interface WorldState {
  /** Another object for each world. */
  world: { pid: number; epoch: number } | null;
  /** Of the components. */
  schemas: Record<string, Reply.Schema> | null;
  /** Of the program that the schemas were read for. */
  revision: number | undefined;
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
  /** Its width and height. */
  grid: number[] | null;
  /** Of the whole grid, and perhaps of the part that is in sight. */
  gridImages: GridImage[];
  legend: Reply.Legend | null;
  resources: Resources;
}

export interface Resources {
  schemas: Record<string, Reply.Schema>;
  /** The names of the program's own. */
  declared: string[];
  /** Null for one that the world lacks. */
  values: Record<string, any>;
  /** As in a `Selection`. */
  drafts: Record<string, FieldDraft>;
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
  drafts: Record<string, FieldDraft>;
}

export interface FieldDraft {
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

/** What a reload of the page keeps. */
export interface ProgramDraft {
  name: string;
  text: string;
  /** The last source of the instance's that the text was, or was knowingly preferred to. */
  base: string;
  /** Whether the user has changed the text since it was opened. */
  isTyped: boolean;
  keep: boolean;
  /** Null until the user has chosen. */
  isOpen: boolean | null;
}

export interface Outcome {
  hasFailed: boolean;
  summary: string;
  notes: string[];
  diagnostics: Reply.Diagnostic[];
  canForce: boolean;
}
