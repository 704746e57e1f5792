import java.nio.charset.StandardCharsets;
import net.sourceforge.plantuml.SourceStringReader;
import net.sourceforge.plantuml.abel.Entity;
import net.sourceforge.plantuml.abel.Link;
import net.sourceforge.plantuml.decoration.WithLinkType;
import net.sourceforge.plantuml.json.Json;
import net.sourceforge.plantuml.json.JsonArray;
import net.sourceforge.plantuml.json.JsonValue;
import net.sourceforge.plantuml.klimt.creole.Display;
import net.sourceforge.plantuml.statediagram.StateDiagram;

/**
 * What the real PlantUML makes of diagrams, given as a JSON list on standard input. Prints a line
 * of JSON for each: its boxes and edges, or null if PlantUML draws no state diagram.
 */
public class RealPlantUml {
    public static void main(String[] arguments) throws Exception {
        String input = new String(System.in.readAllBytes(), StandardCharsets.UTF_8);
        for (JsonValue text : Json.parse(input).asArray()) {
            Object diagram = new SourceStringReader(text.asString()).getBlocks().get(0).getDiagram();
            JsonValue drawn = diagram instanceof StateDiagram states ? drawn(states) : Json.NULL;
            System.out.write((drawn + "\n").getBytes(StandardCharsets.UTF_8));
        }
        System.out.flush();
    }

    static JsonValue drawn(StateDiagram diagram) throws Exception {
        JsonArray boxes = new JsonArray();
        for (var quark : diagram.quarks()) {
            Entity box = quark.getData();
            if (box == null || box.isRoot() || box.isRemoved()) continue;
            Entity parent = box.getParentContainer();
            String kind = (box.isGroup() ? box.getGroupType() : box.getLeafType()).name();
            boxes.add(new JsonArray().add(box.getUid()).add(box.getName()).add(kind)
                    .add(parent == null || parent.isRoot() ? null : parent.getUid()));
        }
        JsonArray edges = new JsonArray();
        for (Link drawn : diagram.getLinks()) {
            if (drawn.isRemoved() || isForLayout(drawn)) continue;
            Link link = drawn.isInverted() ? drawn.getInv() : drawn; // as drawn leftwards or upwards
            String label = Display.isNull(link.getLabel()) ? "" : String.join(" ", link.getLabel());
            edges.add(new JsonArray()
                    .add(link.getEntity1().getUid()).add(link.getEntity2().getUid()).add(label));
        }
        return Json.object().add("boxes", boxes).add("edges", edges);
    }

    /** `isHidden` would also hold for an ordinary arrow at a hidden state. */
    static boolean isForLayout(Link link) throws Exception {
        var hidden = WithLinkType.class.getDeclaredField("hidden");
        hidden.setAccessible(true);
        return hidden.getBoolean(link);
    }
}
