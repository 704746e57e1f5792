// Tests of Admission.java for branch coverage, by covanalyze.
// They assert what the code does today: review each expected result.

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;

class AdmissionBranchTest {
    // Admission.fee(int age, boolean student)

    @Test
    @DisplayName("fee: throws IllegalArgumentException when age is below 0")
    void fee_negativeAge_throwsIllegalArgument() {
        IllegalArgumentException error =
                assertThrows(IllegalArgumentException.class, () -> Admission.fee(-1, false));

        assertEquals("age", error.getMessage());
    }

    @Test
    @DisplayName("fee: returns 0 when age is below 6")
    void fee_ageBelow6_returns0() {
        assertEquals(0, Admission.fee(0, false));
    }

    @Test
    @DisplayName("fee: returns 800 when age is below 18")
    void fee_ageBelow18_returns800() {
        assertEquals(800, Admission.fee(6, false));
    }

    @Test
    @DisplayName("fee: returns 1500 when age is at least 18")
    void fee_ageAtLeast18_returns1500() {
        assertEquals(1500, Admission.fee(18, false));
    }

    // Admission.closingHour(int day)
    //   infeasible: FREE_DAY is true
    //   infeasible: case 7 is taken

    @Test
    @DisplayName("closingHour: returns 20 when day % 7 is 0")
    void closingHour_dayMod7Is0_returns20() {
        assertEquals(20, Admission.closingHour(0));
    }

    @Test
    @DisplayName("closingHour: returns 20 when day % 7 is 6")
    void closingHour_dayMod7Is6_returns20() {
        assertEquals(20, Admission.closingHour(6));
    }

    @Test
    @DisplayName("closingHour: returns 17 when day % 7 matches no case")
    void closingHour_otherDayMod7_returns17() {
        assertEquals(17, Admission.closingHour(2));
    }
}

// Written by covanalyze. Digest: bf627888a949976e
