//! Every method. This one table feeds dispatch, `methods`, `schema`, `schemas/` and the reference.

use std::sync::LazyLock;

use super::method::{Method, Table};
use super::{
    about, batch, bulk, entity, events, files, pictures, program, queries, resource, sim, space,
    streams, timings,
};

pub fn table() -> &'static Table {
    static TABLE: LazyLock<Table> = LazyLock::new(|| Table(methods()));
    &TABLE
}

#[rustfmt::skip]
fn methods() -> Vec<Method> {
    vec![
        Method::reads("methods", |params| about::methods(params, table()),
            "Lists every method."),
        Method::reads("schema", |params| about::schema(params, table()),
            "JSON Schemas of the methods, components, resources, events and files."),
        Method::reads("info", about::info,
            "The instance, its clock, and why the last tick failed if it did."),
        Method::reads("world.summary", about::summary,
            "The kinds of entity in the world, and the components and resources that it knows."),
        Method::reads("world.hash", about::hash,
            "A hash of every id, component and resource. Equal worlds have equal hashes."),

        Method::reads("entities.list", queries::list,
            "A page of the selected entities, each with its components, by ascending slot or by `order_by`."),
        Method::reads("entities.stats", queries::stats,
            "Counts the selected entities and summarises their fields, with any resources. `every` or `when` makes it a stream."),
        Method::reads("stream.stop", streams::stop,
            "Stops a stream. True if it was running."),
        Method::reads("entities.read", queries::read,
            "Fields of the selected entities, one list for each. A missing component reads null."),
        Method::reads("entities.sample", pictures::sample,
            "The poses, shapes and colours of an even sample of the selected entities, for a viewer."),
        Method::reads("grid.image", pictures::grid_image,
            "The colours of the grid's cells as pixels, for a viewer. Null if the world has no grid."),
        Method::changes("entities.write", bulk::write,
            "Gives one field a different value in each of the listed entities."),
        Method::changes("entities.spawn", bulk::spawn,
            "Spawns many entities with the same components, whose values may be generators."),
        Method::changes("entities.set", bulk::set,
            "Edits one component of the selected entities. The value may hold generators."),
        Method::changes("entities.despawn", bulk::despawn,
            "Removes the selected entities."),

        Method::reads("entity.get", entity::get,
            "Every component of one entity."),
        Method::changes("entity.spawn", entity::spawn,
            "Spawns one entity."),
        Method::changes("entity.despawn", entity::despawn,
            "Removes one entity. True if it existed."),
        Method::changes("component.set", entity::set,
            "Edits or adds one component, and returns all of it. Objects merge; arrays replace."),
        Method::changes("component.remove", entity::remove,
            "Removes one component. True if the entity had it."),
        Method::with_json("batch", |params, json| batch::batch(params, json, table()),
            "Applies several requests between the same two ticks: all of them, or none. Gives their results in order."),

        Method::reads("resources.list", resource::list,
            "The value of every resource; null for one that is absent."),
        Method::reads("resource.get", resource::get,
            "The value of one resource, or of a part of it; null if it is absent. As a stream, it gives `{tick, value}`."),
        Method::changes("resource.set", resource::set,
            "Edits or inserts a resource, or a part of it, and returns all of the resource. Null removes `Bounds`."),

        Method::reads("contacts.list", space::contacts,
            "The last tick's contacts, or those with a selected entity on either side. `a < b`, and the normal points from a to b."),
        Method::reads("space.raycast", space::raycast,
            "The first collider that a ray hits, or null. From inside wrapping `Bounds`, it wraps up to 100 times."),
        Method::reads("space.raycasts", space::raycasts,
            "Casts many rays as `space.raycast` does. Each list of the result has an item for each ray."),
        Method::reads("space.nearest", space::nearest,
            "The selected entities whose positions are nearest to a point, nearest first."),
        Method::reads("space.neighbours", space::neighbours,
            "The entities nearest to each of many entities or points: a list for each, nearest first."),

        Method::reads("controls.list", entity::controls,
            "The buttons and sliders, by ascending slot."),
        Method::changes("control.invoke", entity::invoke,
            "Presses a button or moves a slider. If its action fails, nothing changes."),

        Method::changes("program.load", program::load,
            "Compiles a program, and starts its world or gives it today's entities. A failure changes nothing."),
        Method::reads("program.get", program::get,
            "The source of the world's program, and the functions that it exports."),
        Method::changes("program.call", program::call,
            "Runs a function that the program exports. If it fails, nothing changes."),
        Method::reads("program.language", program::language,
            "A short description of the language that programs are written in, with an example."),

        Method::changes("sim.pause", sim::pause,
            "Stops the clock, and drops any queued steps."),
        Method::changes("sim.resume", sim::resume,
            "Starts the clock, and drops any queued steps."),
        Method::changes("sim.step", sim::step,
            "Pauses, then runs ticks as fast as they go, serving other connections between them."),
        Method::changes("sim.speed", sim::speed,
            "Sets the pace. A world too slow for it runs flat out, and never makes up the time."),

        Method::changes("world.save", files::save_world,
            "Writes a save that resumes exactly. Answers once it is safely on disk."),
        Method::changes("world.load", files::load_world,
            "Checks a save, then replaces the world with it: the same ids, tick and future."),
        Method::changes("world.reset", sim::reset,
            "Starts a scenario, a program, a scene or a save afresh; by default, the program last loaded, or what the instance started with."),
        Method::changes("scene.save", files::save_scene,
            "Writes the entities and resources as a scene: JSON that people can edit."),
        Method::changes("scene.load", files::load_scene,
            "Checks a scene, then replaces the world with the one that running it would start."),
        Method::changes("prefab.save", files::save_prefab,
            "Writes one entity's components as a prefab."),
        Method::changes("prefab.spawn", files::spawn_prefab,
            "Spawns an entity from a prefab."),

        Method::reads("events.list", events::list,
            "The types of event, and how many of each the feeds hold."),
        Method::changes("events.subscribe", events::subscribe,
            "Opens or changes a feed, which keeps its newest events and outlives the connection."),
        Method::changes("events.take", events::take,
            "Takes events from a feed, oldest first."),
        Method::changes("events.unsubscribe", events::unsubscribe,
            "Closes a feed. True if there was one."),

        Method::reads("logs.get", about::logs,
            "Lines of the process's stdout and stderr. Answered even while a tick is stuck."),
        Method::reads("systems.timings", timings::systems,
            "How long each system and physics stage takes."),
        Method::reads("perf.get", timings::perf,
            "Tick rate, tick times and request rate over the last three seconds. It can stream."),
        Method::reads("perf.slow", timings::slow,
            "The latest 256 requests that held the loop for over 10 ms, newest first."),
        Method::changes("perf.trace", timings::trace,
            "Writes a trace for Perfetto: of the `last` seconds before it answers, or of the next ticks once they have run."),
        Method::changes("perf.hud", timings::hud,
            "Whether timings are drawn over screenshots and in the inspector."),

        Method::reads("camera.get", pictures::get_camera,
            "What a screenshot would show. The camera frames the whole world until it is set."),
        Method::changes("camera.set", pictures::set_camera,
            "Moves, turns or zooms the camera, and returns what it then sees."),
        Method::changes("screenshot", pictures::screenshot,
            "Draws what the camera sees as a PNG: shapes close up, and density far away."),

        Method::changes("game.quit", sim::quit,
            "Ends the process cleanly."),
    ]
}
