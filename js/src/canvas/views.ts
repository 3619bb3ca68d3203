/** The ways of drawing a scene, with their labels. */
export const VIEWS = {
  regions: "Regions",
  outlines: "Outlines",
  depth: "Figure/ground",
  ucm: "UCM",
  unlabelled: "Unlabelled",
};

export type View = keyof typeof VIEWS;

/** Far to near: blue to red as in the paper, through yellow for colour-blind readers. */
export const HEAT = ["#313695", "#4f8fc7", "#abd9e9", "#fee090", "#f46d43", "#a50026"];

/** A colour that photos seldom hold. */
export const GAP_COLOR = "#ff2bd6";
