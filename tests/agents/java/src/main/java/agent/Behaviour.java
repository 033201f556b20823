package agent;

import io.a2a.server.agentexecution.AgentExecutor;
import io.a2a.server.agentexecution.RequestContext;
import io.a2a.server.events.EventQueue;
import io.a2a.server.tasks.TaskUpdater;
import io.a2a.spec.*;
import jakarta.enterprise.context.ApplicationScoped;
import java.util.*;
import java.util.concurrent.*;

/** What the agent does. tests/support/agents.py lists the behaviours. */
@ApplicationScoped
public class Behaviour implements AgentExecutor {
    static final Queue<String> RUNS = new ConcurrentLinkedQueue<>();
    private final Map<String, CountDownLatch> cancellations = new ConcurrentHashMap<>();

    @Override
    public void execute(RequestContext turn, EventQueue queue) {
        List<Part<?>> parts = turn.getMessage().getParts();
        String text = turn.getUserInput("");
        RUNS.add(text);
        String[] words = turn.getTask() == null ? text.split("\\s+") : new String[] {"forecast"};
        if (words[0].equals("message")) {
            queue.enqueueEvent(new Message.Builder().role(Message.Role.AGENT).parts(parts).contextId(turn.getContextId()).build());
            return;
        }
        if (words[0].equals("raise")) {
            throw words[1].equals("UnsupportedOperation")
                ? new UnsupportedOperationError(null, "The agent raised this.", null)
                : new InvalidRequestError("The agent raised this.");
        }
        var task = new TaskUpdater(turn, queue);
        if (turn.getTask() == null) {
            task.submit();
        }
        try {
            sleep(task, "0");
            task.startWork();
            sleep(task, "0");
            switch (words[0]) {
                case "ask" -> task.requiresInput(task.newAgentMessage(text("Which city?"), null), true);
                case "fail" -> task.fail(task.newAgentMessage(text("The agent gave up."), null));
                case "forecast" -> answer(task, text("Sunny in " + text));
                case "stream" -> stream(task, Integer.parseInt(words[1]), words[2]);
                case "work", "hang" -> {
                    sleep(task, words[0].equals("work") ? words[1] : "86400");
                    answer(task, text("done"));
                }
                case "file" -> answer(task, List.of(file()));
                case "inspect" -> answer(task, List.of(new DataPart(Map.of(
                    "parts", parts.stream().map(Behaviour::describe).toList(),
                    "extensions", new ArrayList<>(new TreeSet<>(turn.getCallContext().getRequestedExtensions())),
                    "tenant", ""))));
                default -> answer(task, parts);
            }
        } catch (InterruptedException cancelled) {
            // `cancel` has sent the last status.
        }
    }

    @Override
    public void cancel(RequestContext turn, EventQueue queue) {
        new TaskUpdater(turn, queue).cancel();
        cancellation(turn.getTaskId()).countDown();
    }

    private CountDownLatch cancellation(String taskId) {
        return cancellations.computeIfAbsent(taskId, id -> new CountDownLatch(1));
    }

    /** At least 25 ms, because the SDK can reorder or drop events that follow each other at once. */
    private void sleep(TaskUpdater task, String seconds) throws InterruptedException {
        long milliseconds = Math.max(25, (long) (Double.parseDouble(seconds) * 1000));
        if (cancellation(task.getTaskId()).await(milliseconds, TimeUnit.MILLISECONDS)) {
            throw new InterruptedException();
        }
    }

    private void stream(TaskUpdater task, int count, String pause) throws InterruptedException {
        for (int index = 0; index < count; index++) {
            sleep(task, pause);
            task.addArtifact(text(index + " "), "answer", null, null, index > 0, index == count - 1);
        }
        sleep(task, "0");
        task.complete();
    }

    private void answer(TaskUpdater task, List<Part<?>> parts) throws InterruptedException {
        task.addArtifact(parts, "answer", null, null, false, true);
        sleep(task, "0");
        task.complete();
    }

    private static List<Part<?>> text(String text) {
        return List.of(new TextPart(text));
    }

    private static FilePart file() {
        byte[] bytes = new byte[256];
        for (int index = 0; index < bytes.length; index++) {
            bytes[index] = (byte) index;
        }
        return new FilePart(new FileWithBytes("application/octet-stream", "bytes.bin", Base64.getEncoder().encodeToString(bytes)));
    }

    /** A text or a file with bytes, in A2A 1.0's spelling. */
    private static Map<String, Object> describe(Part<?> part) {
        if (part instanceof TextPart text) {
            return Map.of("text", text.getText());
        }
        var file = (FileWithBytes) ((FilePart) part).getFile();
        var described = new HashMap<String, Object>(Map.of("raw", file.bytes(), "mediaType", file.mimeType()));
        described.compute("filename", (key, absent) -> file.name());
        return described;
    }
}
