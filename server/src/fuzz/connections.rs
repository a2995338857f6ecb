//! The connection state machine, in memory and on a clock that stands still, with a real world
//! behind it.

use std::collections::VecDeque;
use std::time::Instant;

use fastrand::Rng;
use serde_json::{Value, json};
use throng_engine::World;

use super::mutation::{mutate_bytes, mutate_json, pick};
use super::{TOUR, Tally, assert_sound, fuzz, varied_world};
use crate::endpoint::{Connection, Decoder, Delivery, Message, RequestBatch, SocketState};
use crate::protocol::{ConnectionId, Dialect, Payload, Reply, Tokens, write_robosim_frame};
use crate::work::Work;

const TOKEN: &str = "0123456789abcdef0123456789abcdef";
const REQUESTS: usize = 40;
const ROBOSIM_REQUESTS: &str = r#"
    {"cmd": "entity_spawn", "components": ["HasTag", "HasPose", "HasModel", "HasCollision"], "data": {"tag": "t", "pose": [[0,0,1,1],[0,1,0,2],[-1,0,0,3],[0,0,0,1]], "scale": [2], "collider_kind": "AABB"}}
    {"cmd": "entity_add_component", "entity_id": 3, "component": "HasMotion", "data": {"physics_level": 1}}
    {"cmd": "entity_set_data", "entity_id": 1, "component": "HasMotion", "data": {"velocity": [1,0,0,0,1,0]}}
    {"cmd": "entity_remove_component", "entity_id": 0, "component": "HasTag"}
    {"cmd": "entity_destroy", "entity_id": 5}
    {"cmd": "sim_load_state", "state": {"world": {"entities": [{"components": []}]}}}
    {"cmd": "sim_save_state", "path": "p"} {"cmd": "sim_get_state"} {"cmd": "help"}"#;

#[test]
fn each_native_line_is_answered_once_however_the_bytes_arrive() {
    fuzz(60, |random, tally| {
        let mut input =
            format!("{}\n", json!({"token": TOKEN, "method": "world.hash"})).into_bytes();
        for id in 0..REQUESTS {
            // These two differ from run to run.
            let is_repeatable = |it: &&(_, _)| !["logs.get", "systems.timings"].contains(&it.0);
            let (method, params) = pick(TOUR.iter().filter(is_repeatable), random);
            let request = json!({"id": id, "token": TOKEN, "method": method, "params": params});
            input.extend(mutated(request, |it| serde_json::to_vec(it).unwrap(), random));
            input.push(b'\n');
        }
        let lines = input.split(|byte| *byte == b'\n');
        let lines = lines
            .filter(|it| !it.strip_prefix(b"\xef\xbb\xbf").unwrap_or(it).trim_ascii().is_empty());
        let replies = converse_twice(Dialect::Native, &input, random, tally, |output| {
            // An id is echoed as it came, so it may be a number that no float can hold.
            let lines = str::from_utf8(output).unwrap().lines();
            lines
                .inspect(|it| _ = crate::json::Raw::new(it.as_bytes()).unwrap())
                .map(|line| line.parse().unwrap_or(json!({"error": line})))
                .collect()
        });
        assert_eq!(replies, lines.count());
    });
}

#[test]
fn each_robosim_frame_is_answered_once_however_the_bytes_arrive() {
    let samples = serde_json::Deserializer::from_str(ROBOSIM_REQUESTS).into_iter::<Value>();
    let samples: Vec<_> = samples.map(Result::unwrap).collect();
    fuzz(60, |random, tally| {
        let mut input = Vec::new();
        for _ in 0..REQUESTS {
            let body = mutated(
                pick(samples.iter(), random).clone(),
                |it| rmp_serde::to_vec(it).unwrap(),
                random,
            );
            input.extend((body.len() as u32).to_be_bytes().into_iter().chain(body));
        }
        let mut tail = Vec::new();
        write_robosim_frame(&samples[0], &mut tail);
        mutate_bytes(&mut tail, random);
        let replies = converse_twice(
            Dialect::Robosim,
            &[input, tail.clone()].concat(),
            random,
            tally,
            |mut output| {
                let frames = std::iter::from_fn(|| {
                    let length = u32::from_be_bytes(output.split_off(..4)?.try_into().unwrap());
                    let mut reply: Value =
                        rmp_serde::from_slice(output.split_off(..length as usize).unwrap())
                            .unwrap();
                    assert!(reply["timestamp"].take().is_string());
                    Some(reply)
                });
                frames.collect()
            },
        );
        assert_eq!(replies, REQUESTS + frames_begun(&tail));
    });
}

fn frames_begun(bytes: &[u8]) -> usize {
    let rest = bytes
        .split_first_chunk()
        .and_then(|(length, rest)| rest.get(u32::from_be_bytes(*length) as usize..));
    usize::from(!bytes.is_empty()) + rest.map_or(0, frames_begun)
}

fn mutated(mut request: Value, encode: fn(&Value) -> Vec<u8>, random: &mut Rng) -> Vec<u8> {
    let kind = random.u8(..5);
    if kind < 3 {
        match request.get_mut("params").filter(|_| kind > 0) {
            Some(params) => mutate_json(params, random),
            None => mutate_json(&mut request, random),
        }
    }
    let mut bytes = encode(&request);
    if kind == 3 {
        mutate_bytes(&mut bytes, random);
    }
    bytes
}

/// Expects the same replies to the input in one piece and in small ones, and counts them.
fn converse_twice(
    dialect: Dialect,
    input: &[u8],
    random: &mut Rng,
    tally: &mut Tally,
    decode: impl Fn(&[u8]) -> Vec<Value>,
) -> usize {
    let [whole, split] =
        [usize::MAX, 200].map(|piece_max| decode(&converse(dialect, input, piece_max, random)));
    assert_eq!(whole, split);
    for reply in &whole {
        assert!(!reply["error"].as_str().is_some_and(|it| it.contains("panicked")), "{reply}");
        tally.count(reply.get("error").is_none());
    }
    whole.len()
}

/// Plays the socket and the loop, each of which may be late, until the connection closes.
fn converse(dialect: Dialect, mut input: &[u8], piece_max: usize, random: &mut Rng) -> Vec<u8> {
    let now = Instant::now();
    let mut decoder = Decoder::new(Tokens { token: TOKEN.into(), read_token: String::new() });
    let mut connection = Connection::new(ConnectionId { slot: 0, serial: 0 }, dialect, now);
    let (mut world, mut deliveries, mut output) = (varied_world(), VecDeque::new(), Vec::new());
    for _ in 0..1_000_000 {
        match random.u8(..3) {
            0 if connection.wants_input() => {
                connection.receive(
                    input.split_off(..input.len().min(random.usize(1..=piece_max))).unwrap(),
                );
            }
            1 => {
                deliveries.pop_front().into_iter().for_each(|delivery| connection.deliver(delivery))
            }
            _ => {
                let sent = connection.take_output();
                connection.count_sent(sent.len());
                output.extend(sent);
            }
        }
        if let Some(Message::Requests(batch)) = connection.advance(&mut decoder, now) {
            deliveries.extend(answer(batch, &mut world));
        }
        if connection.socket_state() == SocketState::Closed {
            assert_sound(world);
            return output;
        }
    }
    panic!("the connection never closed");
}

/// Does the work that needs only a world, and pretends to do the rest.
fn answer(mut batch: RequestBatch, world: &mut World) -> [Delivery; 2] {
    let mut replies = Vec::new();
    for request in batch.requests.drain(..) {
        let before = world.hash();
        let outcome = match request.work {
            Work::Refuse(refusal) => Err(refusal),
            Work::Anywhere(answer) => answer(),
            Work::OnWorld(mut edit) => edit.run(world),
            Work::OnInstance(_) | Work::Background(_) => Ok(Payload::new(json!({}))),
        };
        assert!(outcome.is_ok() || world.hash() == before, "a refused request changed the world");
        Reply::from(outcome).encode(&request.reply_to, &mut replies);
    }
    batch.peer.count_encoded(replies.len());
    [Delivery::Encoded(replies), Delivery::Returned(batch)]
}
